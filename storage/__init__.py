"""The HDF5 graph store, the SQL schema, its migrations and its queries."""
