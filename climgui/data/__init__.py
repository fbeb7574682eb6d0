"""Sources, selections and transforms: from opened files or objects to prepared values."""
