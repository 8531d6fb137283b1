"""All that is kept on disk: keys, files, checkpoints and saved agents."""
