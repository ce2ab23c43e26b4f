"""Every setting, and where its value comes from: a flag, the environment, the settings file, or Atlas's properties."""
