using System;

namespace UnityEngine
{
    // These declare the few members of UnityEngine that the package uses. They do nothing.
#pragma warning disable CA1716, CA1720, CA1822
    public class Object
    {
    }

    public class MonoBehaviour : Object
    {
        public T GetComponent<T>() => default;
    }

    public class TextAsset : Object
    {
        public string text => "";
    }

    public static class Debug
    {
        public static void Log(object message, Object context = null) { }

        public static void LogWarning(object message, Object context = null) { }

        public static void LogException(Exception exception, Object context = null) { }
    }

    public static class GUILayout
    {
        public static bool Button(string text) => false;

        public static void Label(string text) { }
    }

    [AttributeUsage(AttributeTargets.Field)]
    public sealed class SerializeFieldAttribute : Attribute
    {
    }

    [AttributeUsage(AttributeTargets.Field)]
    public sealed class TooltipAttribute : Attribute
    {
        public TooltipAttribute(string tooltip) { }
    }

    [AttributeUsage(AttributeTargets.Class)]
    public sealed class DefaultExecutionOrderAttribute : Attribute
    {
        public DefaultExecutionOrderAttribute(int order) { }
    }

    [AttributeUsage(AttributeTargets.Class)]
    public sealed class RequireComponentAttribute : Attribute
    {
        public RequireComponentAttribute(Type requiredComponent) { }
    }
}
