// Stands in for the names of Defold's SDK that the extension uses.
#ifndef STAND_IN_SDK_H
#define STAND_IN_SDK_H

#include <stdio.h>

extern "C" {
#include <dmsdk/lua/lauxlib.h>
#include <dmsdk/lua/lua.h>
}

namespace dmExtension
{
enum Result { RESULT_OK = 0, RESULT_INIT_ERROR = -1 };

struct Params {
    lua_State *m_L;
};
} // namespace dmExtension

struct declared_extension {
    dmExtension::Result (*initialize)(dmExtension::Params *);
    dmExtension::Result (*finalize)(dmExtension::Params *);
};

#define dmLogError(...) fprintf(stderr, __VA_ARGS__)

// Defold calls the function that has the name in ext.manifest.
#define DM_DECLARE_EXTENSION(symbol, name, app_init, app_final, init, update, on_event, final)     \
    extern "C" declared_extension symbol()                                                         \
    {                                                                                              \
        declared_extension declared = {init, final};                                               \
        return declared;                                                                           \
    }

#endif
