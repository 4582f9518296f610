package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"example.com/riata"
	"example.com/riata/internal/report"
)

type reportCmd struct {
	Models []string `arg:"" help:"The model file; - is standard input. Several, or a folder of them, give one report with an index."`
	Output string   `short:"o" placeholder:"report.html" help:"The file to write. The default is standard output."`
}

func (c *reportCmd) Run(e *env) error {
	paths, err := modelFiles(c.Models)
	if err != nil {
		return err
	}
	if err := checkOutput(c.Output, paths...); err != nil {
		return err
	}
	models := make([]*riata.Model, len(paths))
	for k, path := range paths {
		models[k], err = e.loadModel(path)
		if err != nil {
			return err
		}
	}
	return e.writeReport(cmp.Or(c.Output, "-"), models...)
}

// modelFiles puts the .json files of each folder in its place.
func modelFiles(paths []string) (files []string, err error) {
	for _, path := range paths {
		if path == "" || !isFolder(path) {
			files = append(files, path)
			continue
		}
		names, err := fs.Glob(os.DirFS(path), "[^.]*.json")
		if err != nil || names == nil {
			return nil, fmt.Errorf("%s holds no model files", path)
		}
		for _, name := range names {
			files = append(files, filepath.Join(path, name))
		}
	}
	return files, nil
}

// reportFlag is for the commands that can write a report beside their own output.
type reportFlag struct {
	Report string `placeholder:"report.html" help:"Write the findings as one HTML file. Many outcomes share it, with an index; name a folder for a file each."`
}

// check fails early if the report could not be written, or would take the place of another file.
func (f reportFlag) check(output string, inputs []string) error {
	switch {
	case f.Report == "":
		return nil
	case f.Report == "-":
		return errors.New("--report needs a file, since the summary goes to standard output")
	case output != "" && !isFolder(output) && sameOutput(output, f.Report):
		return errors.New("--report and --output name the same file; to share a folder, end its name with a slash")
	}
	return checkOutputPlace(f.Report, inputs)
}

func (f reportFlag) announce(e *env) {
	if f.Report != "" {
		e.notef("Wrote the report to %s", f.Report)
	}
}

// reports writes the outcomes' reports: each to a file of its own in a folder, or all to one file.
type reports struct {
	e *env
	// paths has a file for each outcome, unless they share one. The models then wait for finish.
	paths   []string
	shared  string
	waiting []*riata.Model
}

func (e *env) newReports(path string, outcomes, inputs []string) (*reports, error) {
	extension := strings.ToLower(filepath.Ext(path))
	if len(outcomes) > 1 && (extension == ".html" || extension == ".htm") && !isFolder(path) {
		return &reports{e: e, shared: path}, checkOutput(path, inputs...)
	}
	paths, err := outputPaths(path, ".html", outcomes, inputs)
	return &reports{e: e, paths: paths}, err
}

func (r *reports) add(k int, m *riata.Model) error {
	switch {
	case r.shared != "":
		r.waiting = append(r.waiting, m)
	case r.paths[k] != "":
		return r.e.writeReport(r.paths[k], m)
	}
	return nil
}

// finish writes the shared file, if there is one.
func (r *reports) finish() error {
	if r.waiting == nil {
		return nil
	}
	return r.e.writeReport(r.shared, r.waiting...)
}

func (e *env) writeReport(path string, models ...*riata.Model) error {
	return e.writeOutput(path, func(w io.Writer) error { return report.Write(w, models...) })
}
