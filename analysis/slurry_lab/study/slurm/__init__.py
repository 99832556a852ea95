"""A study's runs as Slurm jobs. All that is known of them is in the study's folder and in the queue."""
