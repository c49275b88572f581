"""Programs that say each observation for certain, such as the digits of a constant."""
