"""The scenes, the driver and the measures of the comparison with Box3D."""
