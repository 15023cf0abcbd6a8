"""Study files in; saved models in and out."""
