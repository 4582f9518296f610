package memory

import (
	"example.com/riata/internal/model"
	"example.com/riata/internal/outcome"
	"example.com/riata/internal/spec"
	"example.com/riata/internal/validate"
)

// This file fits a validation's baseline, the groups' levels alone, from sums over the cells.

// looseRho, for rows of the mean weight, leaves levels all but free, and yet finite in a group with no events.
const looseRho = 10

// nullFamily fits each class's level as the logarithm of its share.
func (j *Job) nullFamily() *outcome.Family {
	if j.Family.HasClasses() {
		return outcome.Poisson.Family()
	}
	return j.Family
}

// nullCells sums up the given rows by class and then by cell.
func (j *Job) nullCells(rows []int, cellOf []int32) [][]validate.Cell {
	r, mean := j.Response, j.nullFamily().Mean
	sums, plain := make([][]validate.Cell, len(j.Columns)), mean(0)
	for class := range sums {
		sums[class] = make([]validate.Cell, len(j.Layout.Labels))
		for _, i := range rows {
			c, w, y, exposure := &sums[class][cellOf[i]], r.Weights[i], r.Y[i], plain
			if w == 0 {
				continue
			}
			if r.Offset != nil {
				exposure = mean(r.Offset[i])
			}
			if j.Family.HasClasses() {
				y = validate.Indicator(r.Class(i) == class)
			}
			c.Weight, c.Y, c.Exposure = c.Weight+w, c.Y+w*y, c.Exposure+w*exposure
		}
	}
	return sums
}

// A nullModel is the baseline of one of the job's models.
type nullModel struct {
	*Job
	// groupsOf lists each cell's groups in the model, and bounds those of each grouping.
	groupsOf [][]int
	bounds   []int
	rhos     []float64
	cellOf   []int32
	all      [][]validate.Cell
}

func (j *Job) nullModel(m *model.Model) *nullModel {
	n := &nullModel{Job: j, groupsOf: make([][]int, len(j.Layout.Labels)), cellOf: j.Layout.cells()}
	weight := 0.0
	for _, cell := range j.Base.Groups {
		weight += cell.Weight
	}
	for k, b := range j.Listed {
		block, levels := j.Blocks[1+b], m.Levels
		if len(n.bounds) == block.Grouping {
			n.bounds = append(n.bounds, k)
		}
		if m.Groupings != nil {
			levels = m.Groupings[block.Grouping].Levels
		}
		switch {
		case levels != nil:
			n.rhos = append(n.rhos, levels.Rho)
		case j.Options.GroupIntercepts == spec.None || j.Options.NoIntercept || len(j.Listed) == 1:
			n.rhos = append(n.rhos, 0)
		default:
			n.rhos = append(n.rhos, looseRho*float64(m.Rows)/weight)
		}
		for _, cell := range block.Groups {
			n.groupsOf[cell] = append(n.groupsOf[cell], k)
		}
	}
	n.bounds = append(n.bounds, len(j.Listed))
	every := make([]int, len(n.cellOf))
	for i := range every {
		every[i] = i
	}
	n.all = j.nullCells(every, n.cellOf)
	return n
}

// described returns the baseline of all rows.
func (n *nullModel) described(m *model.Model) (classes []model.NullModel) {
	for _, found := range n.without(nil) {
		null := model.NullModel{Intercept: found[0]}
		for g, level := range found[1:] {
			if level != 0 && null.Levels == nil {
				null.Levels = map[string]float64{}
			}
			if level != 0 {
				null.Levels[m.Groups[g].Name] = level
			}
		}
		classes = append(classes, null)
	}
	return classes
}

// without returns each class's intercept and then its levels, from all rows but some.
func (n *nullModel) without(held []int) (levels [][]float64) {
	const rounding = 1e-12
	for class, cells := range n.nullCells(held, n.cellOf) {
		for g, out := range cells {
			all := n.all[class][g]
			cells[g] = validate.Cell{}
			if left := all.Weight - out.Weight; left > rounding*all.Weight {
				cells[g] = validate.Cell{Groups: n.groupsOf[g], Weight: left, Y: all.Y - out.Y, Exposure: all.Exposure - out.Exposure}
			}
		}
		levels = append(levels, validate.NullLevels(n.nullFamily(), cells, n.rhos, n.bounds))
	}
	return levels
}

// heldOut returns each row's linear predictor without its fold.
func (n *nullModel) heldOut(byFold [][]int) []float64 {
	eta := make([]float64, len(n.cellOf)*len(n.Columns))
	for _, held := range byFold {
		for class, levels := range n.without(held) {
			for _, i := range held {
				sum := levels[0]
				for _, g := range n.groupsOf[n.cellOf[i]] {
					sum += levels[1+g]
				}
				eta[class*len(n.cellOf)+i] = sum
			}
		}
	}
	return eta
}
