"""Stores a Python value as plain JSON, and beside it the types that rebuild the value.

    value    the JSON that people see: a model is an object, a date is text, a secret is stars
    hidden   what they must not see, in the order it is met: secrets, excluded fields, attributes
    types    a JSON list of nodes, `[kind, *details]`, of which the last describes the whole value

A node refers to an earlier one by its position from 1, and to plain JSON as 0. Equal nodes are
stored once. `types` holds none of the user's data, so `forget` need not understand it.
"""
