package levels

// Negligible and WidestLink bound rho's grid, for an estimator that cannot call Estimate because its residuals are secret.
const Negligible, WidestLink = negligible, widestLink
