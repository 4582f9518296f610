// Package blocks fits the lasso and elastic net over any blocks of rows, nested or crossed, and any number of columns:
//
//	loss(eta) + lambda * sum_b (w_b f(beta_b) + v_b |a_b|) + sum_b r_b a_b^2 / 2,   eta_i = sum of a_b + x_i'beta_b over the blocks that hold row i
//
// along a path of lambdas, on the standardised scale, and certifies each solution. docs/solver.md has an outline.
package blocks

import (
	"example.com/riata/internal/design"
	"example.com/riata/internal/family"
	"example.com/riata/internal/solve"
)

// A Problem is everything about a fit but its lambda.
//
// Its solutions hold block 0 in Intercept and Common, and block b in GroupIntercepts[b-1] and Deviations[b-1].
// Several columns go in Classes, and a linear predictor then holds every row of one column, and then of the next.
type Problem struct {
	X    *design.Design
	Loss family.Loss
	// Columns counts a row's linear predictors, and 0 stands for 1. Several need a Joint loss that ignores
	// what is added to them all.
	Columns int
	// Together puts the Euclidean norm of a feature's coefficients in a block's columns in place of their l1 norm.
	// It cannot go with limits.
	Together bool
	// Blocks starts with the block of all rows. A block comes after its parent.
	Blocks []Block
	// Ridge and Unit are as in solve.Problem.
	Ridge, Unit float64
	// Within, if set, holds at 0 every feature's coefficient that is 0 in it.
	Within *solve.Solution
}

// A Block is a set of rows with a level, and a coefficient for each feature, in each column.
type Block struct {
	// Groups lists the groups of X that it holds. Block 0 holds them all, whatever it lists.
	Groups []int
	// Parent is the block that it is nested in. Blocks with one Parent and one Grouping share no group. Only
	// block 0 may be the parent of several groupings.
	Parent, Grouping int
	// Weight is w_b, and +Inf holds every feature at 0.
	Weight float64
	// Factors scale each feature's penalty: 0 frees it and +Inf leaves it out. nil is all 1.
	Factors []float64
	// Lower and Upper limit each feature's coefficient, and must admit 0. nil is no limit.
	Lower, Upper []float64
	// Level is nil where the block has no a_b. A feature that is constant in a block with a Level, other than
	// block 0, has no coefficient there.
	Level *Level
}

// A Level is the penalty of a block's intercept. The zero Level is free.
type Level struct {
	// Weight is v_b, and +Inf holds the level at 0. Ridge is r_b, which makes it random.
	Weight, Ridge float64
}
