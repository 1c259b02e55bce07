"""What every layer shares: distributions, the regressor base, input checks, splits and errors."""
