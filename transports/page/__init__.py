"""The page of `intent-runtime inspect`. Python works out what to show, and the scripts only draw it."""
