"""The Processing provider. It turns layers into files, hands a job to the engine and styles the results."""
