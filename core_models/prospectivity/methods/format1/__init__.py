"""What scores a model in format 1, whose ensemble looked at wide windows. None is trained any more."""
