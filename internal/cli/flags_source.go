package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"example.com/riata"
	"example.com/riata/internal/display"
	"example.com/riata/internal/names"
	"example.com/riata/table"
)

// sourceFlags add, to the flags that read a table, those that join a second file to it.
type sourceFlags struct {
	readFlags `embed:""`

	Outcomes        string       `group:"A second file" placeholder:"FILE" help:"A second file, joined by id, with the outcome and perhaps the other roles."`
	OutcomesID      string       `group:"A second file" name:"outcomes-id" placeholder:"COL" help:"The second file's ids (default: the column named like --id, or else its first)."`
	OutcomesKeep    []string     `group:"A second file" sep:"none" placeholder:"GLOB" help:"Columns of the second file to use as features; the rest are ignored. Repeatable."`
	OutcomesPartial bool         `group:"A second file" help:"Join the files even if most ids of both have no match."`
	OutcomesDialect dialectFlags `embed:"" prefix:"outcomes-" group:"A second file"`
}

// marks returns those that the flags give, for a model to keep.
func (f *sourceFlags) marks() riata.Marks {
	return riata.Marks{
		Missing: f.Dialect.Missing, Literal: f.Dialect.Literal,
		JoinedMissing: f.OutcomesDialect.Missing, JoinedLiteral: f.OutcomesDialect.Literal,
	}
}

// addMarks reads as if the flags gave these marks too.
func (f *sourceFlags) addMarks(m riata.Marks) {
	first, second := &f.Dialect, &f.OutcomesDialect
	first.Missing, first.Literal = append(first.Missing, m.Missing...), append(first.Literal, m.Literal...)
	second.Missing, second.Literal = append(second.Missing, m.JoinedMissing...), append(second.Literal, m.JoinedLiteral...)
}

// expand replaces each glob with the files that it matches, for shells that do not, and each folder with its parts.
func expand(paths []string) ([]string, error) {
	var files []string
	for _, path := range paths {
		if _, err := os.Stat(path); err == nil || !strings.ContainsAny(path, "*?[") {
			files = append(files, path)
			continue
		}
		matches, err := filepath.Glob(path)
		if err != nil || matches == nil {
			return nil, fmt.Errorf("no file matches %s", path)
		}
		files = append(files, matches...)
	}
	return table.Parts(files)
}

// inputs lists the files that reading paths opens, for checkOutput.
func (f *sourceFlags) inputs(paths ...string) []string {
	files, _ := expand(paths) // reading reports the error
	return append(files, f.FeatureNames, f.Outcomes)
}

// loadAll reads files as one table, and makes it ready for fitting. Pass later errors through the
// file's Locate.
func (f *sourceFlags) loadAll(e *env, paths []string, roles riata.Roles) (*riata.Data, *table.File, error) {
	o, err := f.options(e)
	if err != nil {
		return nil, nil, err
	}
	o = o.Annotated(roles)
	o.Kinds = table.ForRoles(roles)
	if f.Outcomes == "" {
		o.Kinds, o.CheckHeader = table.ForFitting(roles), func(columns []string) error { return checkRoles(roles, columns) }
	}
	var secondHeader []string
	// The second file's other columns are often other outcomes, so none is a feature unless asked for.
	second := func(columns []string) []table.Kind {
		secondHeader = columns
		taken, all := table.ForEncoding(nil, roles)(columns), o.Kinds(columns)
		for _, pattern := range f.OutcomesKeep {
			for _, k := range names.Select(pattern, columns) {
				taken[k] = all[k]
			}
		}
		return taken
	}
	file, err := f.readJoined(e, paths, o, roles.ID, second)
	if err != nil {
		return nil, nil, err
	}
	data, err := file.Data(roles)
	if err != nil && secondHeader != nil {
		// A misspelt name may be meant for a column of the second file that was therefore not joined.
		unjoined := slices.DeleteFunc(slices.Clone(secondHeader), func(name string) bool { return name == "" || file.Column(name) != nil })
		err = cmp.Or(file.Locate(checkRoles(roles, append(unjoined, file.Names()...))), err)
		if fault, ok := errors.AsType[*riata.InputError](err); ok && fault.Setting == "missing" && slices.Contains(secondHeader, fault.Column) {
			fault.Setting = "outcomes_missing"
		}
	}
	if err == nil {
		paceCollector(8 * data.Rows * len(data.Dense))
	}
	return data, file, err
}

// ballast is never touched, so it takes no memory, but the collector counts it.
var ballast []byte //nolint:unused // it works by being reachable

// paceCollector keeps garbage from piling up as high as a large matrix, which is Go's default, and from being
// collected every few milliseconds beside a small one. The engine collects only within a search, since a library may not
// change its program's settings. Beside that, this takes a third off the peak of intervals, stability or a blend.
func paceCollector(matrixBytes int) {
	const modest = 32 << 20
	ballast = make([]byte, max(0, modest-matrixBytes))
	if matrixBytes > modest {
		debug.SetGCPercent(max(10, 50*modest/matrixBytes))
		debug.FreeOSMemory() // the reader's buffers
	}
}

// checkRoles finds a column that is named but absent. Where no name is near, it shows how the header was read.
func checkRoles(roles riata.Roles, columns []string) error {
	_, _, err := roles.Resolve(columns)
	fault, ok := errors.AsType[*riata.InputError](err)
	switch {
	case !ok || fault.Column != "":
	case strings.Contains(fault.Problem, ",") && (fault.Setting == "drop" || fault.Setting == "outcomes"):
		fault.Hint = "to name several, repeat the flag"
	case fault.Hint == "":
		const listed = 6
		fault.Hint = fmt.Sprintf("the header has %s: %.200s", display.Counted(len(columns), "column"), strings.Join(columns[:min(listed, len(columns))], ", "))
		if len(columns) > listed {
			fault.Hint += ", ..."
		}
	}
	return err
}

// readJoined reads the table and joins to it the columns of any second file that secondKinds does not skip.
func (f *sourceFlags) readJoined(e *env, paths []string, o table.Options, id string, secondKinds table.Kinds) (*table.File, error) {
	if f.Outcomes == "" && (f.OutcomesID != "" || f.OutcomesKeep != nil) {
		return nil, errors.New("--outcomes-id and --outcomes-keep need --outcomes")
	}
	paths, err := expand(paths)
	if err != nil {
		return nil, err
	}
	file, err := e.readTable(paths, o)
	if err != nil || f.Outcomes == "" {
		return file, err
	}
	join := table.Join{Key: cmp.Or(id, file.IDColumn()), Partial: f.OutcomesPartial}
	other, err := f.readSecond(e, &join, o.Annotations, secondKinds, file.Sparse == nil)
	if err != nil {
		return nil, err
	}
	file, err = file.Join(other, join)
	if err == nil {
		e.printNotes(file)
	}
	return file, err
}

// readSecond reads the second file, and completes the join from its header.
func (f *sourceFlags) readSecond(e *env, join *table.Join, annotations []string, kindsOf table.Kinds, byID bool) (*table.File, error) {
	o, err := f.OutcomesDialect.options()
	if err != nil {
		return nil, err
	}
	keyAmong := func(columns []string) string {
		if slices.Contains(columns, join.Key) && join.Key != "" {
			return cmp.Or(f.OutcomesID, join.Key)
		}
		return cmp.Or(f.OutcomesID, cmp.Or(columns...))
	}
	o.Annotations = slices.Concat(annotations, f.OutcomesKeep, []string{f.OutcomesID})
	o.Threads, o.Stdin, o.Kinds = f.Threads, e.stdin, func(columns []string) []table.Kind {
		kinds := kindsOf(columns)
		if k := slices.Index(columns, keyAmong(columns)); k >= 0 && byID {
			kinds[k] = table.Text
		}
		return kinds
	}
	other, err := e.readTable([]string{f.Outcomes}, o)
	if fault, ok := errors.AsType[*table.Error](err); ok {
		fault.Hint = strings.NewReplacer("--categorical", "--categorical", "--drop", "--drop", "--", "--outcomes-").Replace(fault.Hint)
	}
	if err != nil {
		return nil, err
	}
	header := other.Names()
	join.OtherKey = keyAmong(header)
	for k, kind := range kindsOf(header) {
		if name := header[k]; kind != table.Skip && (!byID || name != join.Key && name != join.OtherKey) {
			join.Columns = append(join.Columns, name)
		}
	}
	for _, pattern := range f.OutcomesKeep {
		if names.Select(pattern, header) == nil {
			return nil, other.Locate(&riata.InputError{
				Problem: fmt.Sprintf("there is no column %q", pattern), Hint: names.Hint(pattern, header), Setting: "outcomes_keep",
			})
		}
	}
	return other, nil
}
