// Users' text is any bytes. These show it so that a terminal obeys none of them, and two texts never look alike.
#pragma once

#include <string>
#include <string_view>

namespace encore {

bool is_utf8(std::string_view bytes);

/// Control characters and what is not UTF-8 become \xNN, and a backslash becomes two.
std::string printable(std::string_view bytes);

/// One word that bash reads as these bytes.
std::string shell_word(std::string_view bytes);

}  // namespace encore
