/* An empty library, as a substitute for the injected ones. */
const int record_plugin_is_loaded = 1;
