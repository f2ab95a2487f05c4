"""The classifiers that the network is set beside. Each takes spectra, their classes and the spectra to name."""

import warnings

import numpy as np


def _filled(values: np.ndarray) -> np.ndarray:
    order = np.arange(values.shape[1])
    return np.array([np.interp(order, order[np.isfinite(row)], row[np.isfinite(row)]) for row in values])


def spectral_angle(training: np.ndarray, classes: np.ndarray, unnamed: np.ndarray) -> np.ndarray:
    training = _filled(training)
    return classes[(_filled(unnamed) @ training.T / np.linalg.norm(training, axis=1)).argmax(axis=1)]


def support_vectors(training: np.ndarray, classes: np.ndarray, unnamed: np.ndarray) -> np.ndarray:
    from sklearn.svm import SVC

    return SVC(C=1000).fit(_filled(training), classes).predict(_filled(unnamed))


def back_propagation(training: np.ndarray, classes: np.ndarray, unnamed: np.ndarray) -> np.ndarray:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    network = make_pipeline(
        StandardScaler(), MLPClassifier(128, max_iter=100 + 100_000 // (200 + len(training)), random_state=0)
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return network.fit(_filled(training), classes).predict(_filled(unnamed))


BASELINES = {
    "Support vector machine": support_vectors,
    "Back-propagation network": back_propagation,
    "Spectral angle": spectral_angle,
}
