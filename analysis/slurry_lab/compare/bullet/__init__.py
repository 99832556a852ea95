"""The cloth, the driver and the measures of the comparison with Bullet."""
