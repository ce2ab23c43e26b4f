"""Makes Atlas equal to a catalog: `apply(diff(desired, observed))`."""
