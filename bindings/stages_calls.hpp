// The program's side of Stages: its handlers, and its resilient loop.
#pragma once

#include <mpi.h>

#include "stages/saved_handles.hpp"

namespace encore::bindings {

stages::Serializer serializer_in(MPIX_Serialize_handler handler);
stages::Deserializer deserializer_in(MPIX_Deserialize_handler handler);

/// These take the lock only between passes, and let the program's exceptions through.
int resilient_call(const char* call, MPIX_Pass_function* pass, MPIX_Fault_function* on_fault, void* state);
int resilient_loop(MPIX_Main_loop_function* main_loop, int argc, char** argv);

}  // namespace encore::bindings
