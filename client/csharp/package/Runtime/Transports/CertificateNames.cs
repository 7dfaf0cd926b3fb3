#nullable enable
using System;
using System.Net;
using System.Security.Cryptography.X509Certificates;
using System.Text;

namespace Crier.Transports
{
    /// <summary>
    /// Checks that a certificate is for a host. Mono does not report a wrong name when it also
    /// distrusts the authority, and .NET Standard has no method for this.
    /// </summary>
    internal static class CertificateNames
    {
        private const string SubjectAlternativeName = "2.5.29.17";
        private const byte DnsNameTag = 0x82, IpAddressTag = 0x87;

        public static bool Include(X509Certificate2 certificate, string host) =>
            Include(
                certificate.Extensions[SubjectAlternativeName]?.RawData ?? Array.Empty<byte>(),
                host);

        /// <summary>
        /// <paramref name="names"/> is a sequence in DER, each of whose items is a tag, a length
        /// and a name.
        /// </summary>
        public static bool Include(byte[] names, string host)
        {
            byte[]? address = IPAddress.TryParse(host, out IPAddress? numeric)
                ? numeric.GetAddressBytes()
                : null;
            int index = 1;
            ReadLength(names, ref index);
            while (index < names.Length)
            {
                byte tag = names[index++];
                int length = ReadLength(names, ref index);
                if (length < 0)
                {
                    return false;
                }

                if (address != null
                    ? tag == IpAddressTag && names.AsSpan(index, length).SequenceEqual(address)
                    : tag == DnsNameTag
                        && Matches(
                            Encoding.ASCII.GetString(names, index, length), host.TrimEnd('.')))
                {
                    return true;
                }

                index += length;
            }

            return false;
        }

        /// <summary>A wildcard stands for exactly the first label.</summary>
        private static bool Matches(string name, string host)
        {
            int dot = host.IndexOf('.');
            return name.Equals(host, StringComparison.OrdinalIgnoreCase)
                || (dot > 0 && name.Equals("*" + host.Substring(dot), StringComparison.OrdinalIgnoreCase));
        }

        /// <summary>Returns -1 unless there is a length, and that many bytes follow it.</summary>
        private static int ReadLength(byte[] der, ref int index)
        {
            int first = index < der.Length ? der[index++] : byte.MaxValue;
            int digits = first < 0x80 ? 0 : first - 0x80, length = first < 0x80 ? first : 0;
            if (digits > 3 || digits > der.Length - index)
            {
                return -1;
            }

            while (digits-- > 0)
            {
                length = (length << 8) | der[index++];
            }

            return length <= der.Length - index ? length : -1;
        }
    }
}
