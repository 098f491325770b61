"""The only place that patches OpenMMLab. Each patch says why it is there."""
