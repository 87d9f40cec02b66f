// The tool interface. Encore's settings are its control variables, which a tool can read. It has no performance
// variables and no events. Each function returns the code for the program; no error handler is involved.
#pragma once

#include <mpi.h>

namespace encore::bindings::tool {

int initialize(int required, int* provided);
int finalize();

/// `code`, if the interface has been initialized.
int answer(int code);
int give(int value, int* to);
int give_text(const char* value, char* to, int* length);

int count_settings();
int find_setting(const char* name, int* index);
int describe_setting(int index, char* name, int* name_length, char* meaning, int* meaning_length);
int open_setting(int index, MPI_T_cvar_handle* handle, int* count);
int close_setting(MPI_T_cvar_handle* handle);
int read_setting_into(MPI_T_cvar_handle handle, void* buffer);
int refuse_writing(MPI_T_cvar_handle handle);

/// There is one category, which has all settings.
inline constexpr const char* category_name = "settings";
int check_category(int index);
int find_category(const char* name, int* index);
int list_category(int index, int room, int* indices);

int open_session(MPI_T_pvar_session* session);
int close_session(MPI_T_pvar_session* session);
/// For calls that accept MPI_T_PVAR_ALL_HANDLES, which is the only handle that there is.
int for_all_handles(MPI_T_pvar_session session, MPI_T_pvar_handle handle);

template <typename T, typename Value>
void set_unless_null(T* place, Value value) {
  if (place != nullptr) *place = value;
}

}  // namespace encore::bindings::tool
