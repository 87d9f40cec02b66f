// Takes the place of a PSM library on a machine that has no adapter for it; see ../shortcuts.hpp. It has the calls that
// libfabric links to, and each fails. PSM_PREFIX is psm_ or psm2_.
#define JOIN(prefix, name) prefix##name
#define NAMED(prefix, name) JOIN(prefix, name)
#define REFUSES(name) \
  int NAMED(PSM_PREFIX, name)(void) { return 8; /* an internal error */ }

const char* NAMED(PSM_PREFIX, error_get_string)(void) { return "this machine has no adapter for PSM"; }

// clang-format off
REFUSES(am_get_parameters) REFUSES(am_get_source) REFUSES(am_register_handlers) REFUSES(am_register_handlers_2)
REFUSES(am_reply_short) REFUSES(am_request_short) REFUSES(ep_close) REFUSES(ep_connect) REFUSES(ep_disconnect2)
REFUSES(ep_epid_lookup) REFUSES(ep_epid_lookup2) REFUSES(ep_num_devunits) REFUSES(ep_open)
REFUSES(ep_open_opts_get_defaults) REFUSES(epaddr_getctxt) REFUSES(epaddr_setctxt) REFUSES(epaddr_to_epid)
REFUSES(error_register_handler) REFUSES(finalize) REFUSES(get_capability_mask) REFUSES(info_query) REFUSES(init)
REFUSES(mq_cancel) REFUSES(mq_finalize) REFUSES(mq_improbe2) REFUSES(mq_imrecv) REFUSES(mq_init) REFUSES(mq_ipeek)
REFUSES(mq_iprobe) REFUSES(mq_iprobe2) REFUSES(mq_irecv) REFUSES(mq_irecv2) REFUSES(mq_isend) REFUSES(mq_isend2)
REFUSES(mq_send) REFUSES(mq_send2) REFUSES(mq_test) REFUSES(mq_test2) REFUSES(mq_wait2) REFUSES(poll)
