"""From a config and data to a run on mmengine's Runner."""
