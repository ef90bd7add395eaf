"""Locks to other tools' files, containers, bundles and archives."""
