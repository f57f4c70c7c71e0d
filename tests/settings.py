"""A built-in recipe's sections, with changes."""

from dataclasses import replace

from patstore.config.recipes import load_recipe


def grouping_settings(**changes):
    return replace(load_recipe("default").grouping, **changes)


def mining_settings(**changes):
    return replace(load_recipe("paper").mining, **changes)
