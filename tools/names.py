"""The global names that a piece of Python reads and assigns."""

import symtable


def find_read_names(code: str) -> set[str]:
    """The global names that `code` reads, in the bodies of its functions and classes too."""
    tables, names = [symtable.symtable(code, "code", "exec")], set()
    for table in tables:
        tables += table.get_children()
        names |= {s.get_name() for s in table.get_symbols() if s.is_global() and s.is_referenced()}
    return names


def find_assigned_names(code: str) -> set[str]:
    """The names that `code` assigns, defines, deletes or imports at its top level."""
    symbols = symtable.symtable(code, "code", "exec").get_symbols()
    return {symbol.get_name() for symbol in symbols if symbol.is_local()}
