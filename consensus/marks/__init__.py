"""From several readers' marks to the lesions that they mean."""
