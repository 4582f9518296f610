package main

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strconv"

	"example.com/riata"
	"example.com/riata/bench/shapes"
)

// writeFiles writes a description as JSON, and arrays as raw little-endian numbers.
func writeFiles(folder, name string, description any, arrays map[string]any) error {
	text, err := json.Marshal(description)
	err = errors.Join(err, os.WriteFile(filepath.Join(folder, name), text, 0o644))
	for name, array := range arrays {
		raw, fault := binary.Append(nil, binary.LittleEndian, array)
		err = errors.Join(err, fault, os.WriteFile(filepath.Join(folder, name), raw, 0o644))
	}
	return err
}

func writeProblem(folder string, p *shapes.Problem) error {
	arrays := map[string]any{"group.f64": p.Group, "subgroup.f64": p.Subgroup, "y.f64": p.Y, "event.f64": p.Event, "x.f64": p.Dense}
	if s := p.Sparse; s != nil {
		starts := make([]int32, len(s.ColStart))
		for j, start := range s.ColStart {
			starts[j] = int32(start)
		}
		arrays["x.f64"], arrays["x_index.i32"], arrays["x_starts.i32"] = s.Values, s.RowIndex, starts
	}
	return writeFiles(folder, "shape.json", p.Shape, arrays)
}

// write stores a path as a sparse matrix by rows: for each lambda, the common effects, each group's deviations and then
// each subgroup's. A feature's coefficients in the classes lie side by side.
func (r *result) write(folder string, shape shapes.Shape) error {
	if r.path == nil {
		return writeFiles(folder, "result.json", r, nil)
	}
	starts, index, values := []int32{0}, []int32{}, []float64{}
	for _, s := range r.path.Solutions {
		classes := s.Classes
		if classes == nil {
			classes = []riata.Class{{Common: s.Common, Deviations: s.Deviations}}
		}
		for k, class := range classes {
			add := func(block int, e riata.Effects) {
				for _, j := range e.Index {
					index = append(index, int32((block*shape.Features+int(j))*len(classes)+k))
				}
				values = append(values, e.Value...)
			}
			add(0, class.Common)
			for g, group := range r.path.Base.Groups {
				number, err := strconv.Atoi(cmp.Or(group.Label, group.Name))
				if group.Grouping == "subgroup" {
					number += shape.Groups
				}
				if err == nil { // the plain lasso's group has no name
					add(1+number, class.Deviations[g])
				}
			}
		}
		starts = append(starts, int32(len(index)))
	}
	return writeFiles(folder, "result.json", r, map[string]any{"coef.f64": values, "coef_index.i32": index, "coef_starts.i32": starts})
}
