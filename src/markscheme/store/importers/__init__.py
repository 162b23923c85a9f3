"""Importers, which turn other tools' files into answers.

To add one, subclass `base.Importer` in a module of its own, and list the class in `registry.IMPORTERS`.
"""
