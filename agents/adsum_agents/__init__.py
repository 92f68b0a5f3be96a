"""The agents and applications that come with Adsum."""
