"""The folder that children get on PYTHONPATH. Nothing else may lie here, or they could import it."""
