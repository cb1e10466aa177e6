"""`passcov init`: finds a project's passes from its source.

index → findings (by_class, by_registry, by_call_order) → draft → validate
"""
