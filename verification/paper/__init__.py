"""The paper's claims: one module, or package, for each numbered result. They are data for the methods."""
