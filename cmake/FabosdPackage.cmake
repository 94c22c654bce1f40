# CPack's settings.
