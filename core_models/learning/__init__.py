"""What all four kinds of model share: holding out, training, devices and the model file."""
