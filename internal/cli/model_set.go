package cli

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"example.com/riata"
	"example.com/riata/table"
)

// A modelSet is the models that one command applies to one table.
type modelSet struct {
	paths  []string
	models []*riata.Model
	// many says that a folder or several files were named, so that a table names each outcome even if there is one.
	many bool
}

// findModels parts a command's arguments into models and data. After the first, a model is known by its extension.
func findModels(first string, rest []string) (s *modelSet, data []string, err error) {
	named := []string{first}
	for _, path := range rest {
		if data == nil && filepath.Ext(path) == ".json" {
			named = append(named, path)
		} else {
			data = append(data, path)
		}
	}
	paths, err := modelFiles(named)
	return &modelSet{paths: paths, many: !slices.Equal(paths, []string{first})}, data, err
}

func (s *modelSet) load(e *env) error {
	for _, path := range s.paths {
		m, err := e.loadModel(path)
		if err != nil {
			return err
		}
		s.models = append(s.models, m)
	}
	return nil
}

// names returns each model's outcome or, if two have the same one, each model's file.
func (s *modelSet) names() (names []string) {
	for _, m := range s.models {
		if slices.Contains(names, m.Outcome) {
			return s.paths
		}
		names = append(names, m.Outcome)
	}
	return names
}

// blame says which of many models an error is of.
func (s *modelSet) blame(k int, err error) error {
	if err == nil || !s.many {
		return err
	}
	return fmt.Errorf("%s: %w", s.paths[k], err)
}

// kinds reads each column that any model needs. The rows are read once, so the models must agree on how.
func (s *modelSet) kinds(of func(*riata.Model) table.Kinds) (table.Kinds, error) {
	var each []table.Kinds
	var features []string
	first := s.models[0]
	for k, m := range s.models {
		if m.Roles.ID != first.Roles.ID || !reflect.DeepEqual(m.Marks, first.Marks) {
			return nil, fmt.Errorf("%s and %s differ in --id, --missing or --literal; give each a command of its own", s.paths[0], s.paths[k])
		}
		each = append(each, of(m))
		for _, v := range m.Encoding {
			features = append(features, v.Name)
		}
	}
	if !s.many {
		return each[0], nil
	}
	slices.Sort(features)
	if _, disputed := mergeKinds(each, slices.Compact(features)); disputed != nil {
		return nil, fmt.Errorf("some models read %s as numbers, and others as labels; give each a command of its own", strings.Join(disputed, ", "))
	}
	return func(columns []string) []table.Kind {
		merged, _ := mergeKinds(each, columns)
		return merged
	}, nil
}

func mergeKinds(each []table.Kinds, columns []string) (merged []table.Kind, disputed []string) {
	merged = each[0](columns)
	for _, kinds := range each[1:] {
		for j, kind := range kinds(columns) {
			switch {
			case kind == table.Skip || kind == merged[j]:
			case merged[j] == table.Skip || merged[j] == table.Auto:
				merged[j] = kind
			case kind != table.Auto && !slices.Contains(disputed, columns[j]):
				disputed = append(disputed, columns[j])
			}
		}
	}
	return merged, disputed
}
