"""From records and a prior to parameter values with their covariance."""
