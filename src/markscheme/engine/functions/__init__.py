"""The built-in functions and operators of the check language. `registry` says how to declare one."""
