"""The methods of `Board`: one class for each feature."""
