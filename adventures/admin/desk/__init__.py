"""The moderator's desk: the admin's pages for looking into minds and putting them right."""
