"""Minerals in reflected-light photographs of polished sections."""
