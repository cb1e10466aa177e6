"""Which tests catch each optimization pass?"""
