"""`passcov init`: finds a project's passes from its source, and checks them on a sample of its tests.

index → findings (by_class, by_registry, by_call_order) → draft → validate → observe → correct
"""
