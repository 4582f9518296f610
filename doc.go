// Package riata fits sparse regressions to data that come in groups.
//
// Row i of group g has the linear predictor
//
//	a0 + a_g + x_i'(b0 + b_g) + offset_i
//
// where b0 is common to all groups and b_g is the group's deviation from it. With s_g = sqrt(n_g/n),
// the data shared lasso minimises
//
//	mean loss + lambda * ( |b0| + tau * sum_g s_g*|b_g| ) + sum_g a_g^2 / (2*n*rho)
//
// over centred and scaled features, and reports coefficients on the original scale. The groups' levels
// a_g are random effects, whose variance ratio rho is estimated. Without groups it is the ordinary lasso.
// Groups may be nested or crossed: a row then takes the level and the deviation of each group that holds
// it, and each grouping has its own tau and rho.
//
// NewData gives the columns of a Table their Roles. Fit chooses lambda and tau by cross-validation
// and returns a Model, which predicts, explains, saves and loads. FitPath returns the solution at
// every lambda. Compare asks whether sharing helped, and Stability which effects can be trusted.
//
// The package opens no files, makes no connections and logs nothing. The same input and seed give
// the same result at any thread count.
package riata

//go:generate go -C tools run ./api ..
