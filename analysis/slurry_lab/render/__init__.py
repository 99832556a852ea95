"""Makes pictures, a film and a state file through ParaView."""
