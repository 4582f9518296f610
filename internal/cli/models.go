package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"example.com/riata"
	"example.com/riata/internal/atomicfile"
	"example.com/riata/internal/await"
	"example.com/riata/table"
)

// loadModel reads a model file. "-" is standard input.
func (e *env) loadModel(path string) (*riata.Model, error) {
	from := e.stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, errors.Unwrap(err))
		}
		defer file.Close()
		if info, err := file.Stat(); err == nil && info.IsDir() {
			return nil, fmt.Errorf("%s is a folder; name one of the models in it", path)
		}
		from = file
	}
	m, err := await.Result(e.ctx, func() (*riata.Model, error) { return riata.Load(from) })
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// readObserved reads rows with their outcomes, as the models' training rows were read.
func (f *sourceFlags) readObserved(e *env, s *modelSet, paths []string) (*table.File, error) {
	own := func(m *riata.Model) riata.Roles {
		roles := m.Roles
		roles.Outcomes = []string{m.Outcome}
		return roles
	}
	for _, m := range s.models {
		m.Roles.Literal = slices.Concat(m.Roles.Literal, f.Dialect.Literal, f.OutcomesDialect.Literal)
	}
	f.addMarks(s.models[0].Marks)
	o, err := f.options(e)
	if err != nil {
		return nil, err
	}
	for _, m := range s.models {
		o = o.Annotated(own(m))
	}
	o.Kinds, err = s.kinds(func(m *riata.Model) table.Kinds { return table.ForEncoding(m.Encoding, own(m)) })
	if err != nil {
		return nil, err
	}
	return f.readJoined(e, paths, o, s.models[0].Roles.ID, o.Kinds)
}

// outputPaths returns a checked file name for each outcome: path itself for one outcome, and otherwise
// a file named after the outcome in the folder path, which it makes. Without a path, each is "".
func outputPaths(path, extension string, outcomes, inputs []string) ([]string, error) {
	paths := make([]string, len(outcomes))
	switch {
	case path == "":
		return paths, nil
	case len(outcomes) == 1 && !isFolder(path):
		return []string{path}, checkOutput(path, inputs...)
	case path == "-" || atomicfile.IsStream(path) || strings.HasSuffix(path, extension):
		return nil, fmt.Errorf("there are %d outcomes, and each gets a file of its own; name a folder in place of %s", len(outcomes), path)
	}
	if err := os.Mkdir(atomicfile.Resolve(path), 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("cannot make the folder %s: %w", path, errors.Unwrap(err))
	}
	taken := map[string]bool{}
	for k, outcome := range outcomes {
		name := fileName(outcome)
		for n := 2; taken[strings.ToLower(name)]; n++ { // many file systems ignore case
			name = fmt.Sprintf("%s-%d", fileName(outcome), n)
		}
		taken[strings.ToLower(name)] = true
		paths[k] = filepath.Join(path, name+extension)
		if err := checkOutput(paths[k], inputs...); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// checkOutputPlace is the part of outputPaths' check that needs no data, and so can come before a long read.
func checkOutputPlace(path string, inputs []string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return checkOutput(filepath.Join(path, "model"))
	}
	if path != "" && isFolder(path) {
		path = atomicfile.Resolve(path) // the folder is yet to be made
	}
	return checkOutput(path, inputs...)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return os.IsPathSeparator(path[len(path)-1]) || err == nil && info.IsDir()
}

var windowsDevice = regexp.MustCompile(`(?i)^(con|prn|aux|nul|com\d|lpt\d)(\.|$)`)

// fileName makes a name from the data safe as a file's name, on any system and in any shell.
func fileName(name string) string {
	const longest = 200
	name = strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, name[:min(len(name), longest)])
	if name == "" || name[0] == '.' || name[0] == '-' || windowsDevice.MatchString(name) {
		name = "_" + name
	}
	return name
}

func outcomeNames(data *riata.Data) []string {
	outcomes := make([]string, len(data.Outcomes))
	for k := range outcomes {
		outcomes[k] = data.Outcomes[k].Name
	}
	return outcomes
}
