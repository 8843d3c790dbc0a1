"""The statistics and the random graph models: arrays in, a result out, no I/O."""
